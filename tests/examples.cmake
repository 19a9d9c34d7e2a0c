# Runs each example, and looks at what it prints and at its exit status.

# CTest ignores the status of a test that has an expected output, so a shell prints it last.
function(dotcast_check_exit name status expected)
  add_test(NAME example_${name} COMMAND sh -c [["$@" && echo exit status 0 || echo exit status $?]] sh ${ARGN})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}.*exit status ${status}\n$"
                                                  ENVIRONMENT "${mpi_settings}")
endfunction()

function(dotcast_check_example name expected program)
  dotcast_check_exit(${name} 0 "${expected}" $<TARGET_FILE:${program}> ${ARGN})
endfunction()

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
dotcast_check_example(logloss "of 150000\nmean: +0.73[0-9]+\nkernels: 1\n" logloss)
dotcast_check_example(logloss_files "mean: +0.0533847\n" logloss ${data}/cancer_labels.npy ${data}/cancer_scores.npy)
dotcast_check_exit(logloss_missing 1 "cannot load absent.npy: No such file" $<TARGET_FILE:logloss> absent.npy absent.npy)
dotcast_check_exit(logloss_mismatch 1 "569 labels but 6 scores" $<TARGET_FILE:logloss> ${data}/cancer_labels.npy ${data}/six.npy)
dotcast_check_example(black_scholes "100 +10.4505836 +0.63683065 +0.01876202" black_scholes)
dotcast_check_example(brownian "correlation: -0.4[45]" brownian 50 20000)
dotcast_check_example(complex_math "1.2984576-0.63496391i.*0.34657359-0.78539816i.*0\\+2i, 0-2i" complex_math)
dotcast_check_example(gaussian_mixture "weight 0.25, centre .-3.0, 1.0., scale .0.5, 0.5.*centre .2.0, -1.0" gaussian_mixture)
dotcast_check_example(gray_scott "concentration: 0.01853.*Wrote alone.pgm, 64 x 64" gray_scott alone.pgm 64 300)
dotcast_check_example(heat "0.95294812 \\(exactly 0.95294812" heat 129 200)
dotcast_check_example(inverse_diffusion "is 22.3% from.*is 2.[0-9]% from it" inverse_diffusion)
dotcast_check_example(kernel_density "fused: +a peak of 0.1[456].*without fuse: a peak of 0.1[456]" kernel_density 4000)
dotcast_check_example(kmeans "0.00, -?0.00.*5.00, (5.0|4.99).*-(5.0|4.99)" kmeans)
dotcast_check_example(lattice_boltzmann "0.679[0-9] of the first \\(in theory 0.6801" lattice_boltzmann 64 200)
dotcast_check_example(logistic_regression "\n(2|1.9)[.0-9]* -(1|0.9)[.0-9]* 0.[45]" logistic_regression)
# What scikit-learn's LogisticRegression() finds for the standardised features.
string(JOIN " " optimum -0.363 -0.388 -0.351 -0.436 -0.162 0.563 -0.860 -0.962 0.076 0.322 -1.291 0.269 -0.660 -1.013
       -0.277 0.736 0.111 -0.333 0.296 0.681 -1.029 -1.315 -0.823 -1.011 -0.671 0.045 -0.873 -0.912 -0.888 -0.480 0.21[45])
dotcast_check_example(logistic_regression_cancer "${optimum}" logistic_regression ${data}/cancer_features.npy
                      ${data}/cancer_labels.npy)
dotcast_check_example(mandelbrot "Wrote small.pgm, 100 x 80" mandelbrot small.pgm 100)
dotcast_check_example(nbody "energy: -0.[0-9]+, then -0." nbody 200 100)
dotcast_check_example(pendulum "steps, and back to within" pendulum 100)
dotcast_check_example(row_histogram "0, 2, 3, 1, 0\\].*above: \\[1, 2\\]" row_histogram)
dotcast_check_example(transfer_entropy "X\\[1:\\]  \\[.*A plain loop agrees" transfer_entropy --show 2 1)
dotcast_check_example(value_at_risk "0.95 +16.[89][0-9] +16.86 +21.[12][0-9] +21.15.*0.99 +23.[89][0-9] +23.85 +27.[34][0-9] +27.32" value_at_risk 400000)
if(DOTCAST_CUDA)
  dotcast_check_example(interop "sum: 68" interop)
  set_tests_properties(example_interop PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
endif()
if(DLPACK_INCLUDE_DIR AND Python3_FOUND)
  dotcast_add_test(numpy_round_trip PYTHONPATH=${PROJECT_SOURCE_DIR}/examples ${Python3_EXECUTABLE}
                   ${CMAKE_CURRENT_SOURCE_DIR}/interop/numpy_round_trip.py $<TARGET_FILE:pytorch>)
endif()
if(MPI_FOUND)
  dotcast_check_exit(brownian_mpi 0 "correlation: -0.4[45][0-9]+, from 3 ranks" ${MPIEXEC_EXECUTABLE} -n 3
                     $<TARGET_FILE:brownian_mpi> 50 20000)
  dotcast_check_exit(gray_scott_mpi 0 "concentration: 0.01853" ${MPIEXEC_EXECUTABLE} -n 3
                     $<TARGET_FILE:gray_scott_mpi> shared.pgm 64 300)
endif()
