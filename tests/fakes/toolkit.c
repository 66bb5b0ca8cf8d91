// A stand-in for cuFFT, cuBLAS, cuDNN or cuSOLVER that only tells its version. The compiler's flags define
// GETTER, VERSION, and for cuDNN, CUDA. Each process that loads it adds a line to FAKE_LOG.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int GETTER(int property, int *value) {
	*value = (int[3]){VERSION}[property];
	return 0;
}

#ifdef CUDA
size_t cudnnGetCudartVersion(void) { return CUDA * 1000; }
#endif

__attribute__((constructor)) static void note_loading(void) {
	FILE *log = fopen(getenv("FAKE_LOG"), "a");
	fprintf(log, "process %d\n", getpid());
	fclose(log);
}
