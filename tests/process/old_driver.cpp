// Stands in for libcuda.so.1 of a driver that is too old for any supported toolkit.
extern "C" int cuDriverGetVersion(int* version) {  // NOLINT(readability-identifier-naming)
  *version = 11040;
  return 0;
}
