"""What every kernel runs on: compiling, SIMD, threads and random numbers."""
