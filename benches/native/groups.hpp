// The groups of benchmarks that main.cpp can run.
#pragma once

void cpu_fft();
void cpu_functions();
void cpu_launch();
void cuda_crossover();
void cuda_fft();
void cuda_functions();
void cuda_launch();
void cuda_memory();
void cuda_programs();
