// A stand-in for libcuda.so.1 and libnvidia-ml.so.1 that has cards and memory, and computes nothing.
//
//   FAKE_CUDA     the driver's CUDA version, as in 13000; 0 for the toolkit's stub
//   FAKE_CARDS    the cards' compute capabilities, as in "90 61"
//   FAKE_TAKEN    how many of the cards, from the first, other processes have in exclusive mode
//   FAKE_OTHERS   how many other processes share each remaining card
//   FAKE_MIG      1 if the cards are MIG instances
//   FAKE_TIMEOUT  a file; once it exists, a display's watchdog has stopped a kernel
//   FAKE_REFUSED  the number of the one launch that fails, for want of memory
//   FAKE_LOG      a file, to which the architecture of each loaded module is added
#define _GNU_SOURCE
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TOTAL (1L << 30)
#define SUCCEEDS(name) int name() { return 0; }

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }

static int cards(int *capabilities) {
	return sscanf(getenv("FAKE_CARDS"), "%d %d %d", capabilities, capabilities + 1, capabilities + 2);
}

static int count_cards(int *count) {
	*count = cards((int[3]){0});
	return 0;
}

static int capability(int card) {
	int all[3];
	cards(all);
	return all[card];
}

static int health(void) { return getenv("FAKE_TIMEOUT") && access(getenv("FAKE_TIMEOUT"), F_OK) == 0 ? 702 : 0; }

static long used;
static int current;

int cuInit() { return setting("FAKE_CUDA") ? 0 : 34; }
int cuDriverGetVersion(int *version) { return *version = setting("FAKE_CUDA"), 0; }
int cuGetErrorString(int status, const char **text) { return *text = status == 702 ? "the launch timed out" : "failure", 0; }
int cuDeviceGetCount(int *count) { return count_cards(count); }
int cuDeviceGet(int *card, int ordinal) { return *card = ordinal, 0; }
int cuDeviceGetName(char *name, int size) { return snprintf(name, size, "Fake"), 0; }
int cuDeviceGetPCIBusId(char *id, int size, int card) { return snprintf(id, size, "0000:%02X:00.0", 0x81 - card), 0; }
int cuDeviceGetUuid_v2(char *id, int card) { return memset(id, 0, 16), id[15] = card, 0; }
int cuDeviceTotalMem_v2(long *bytes) { return *bytes = TOTAL, 0; }

int cuDeviceGetAttribute(int *value, int which, int card) {
	*value = which == 75 ? capability(card) / 10 : which == 76 ? capability(card) % 10 : 16;
	return 0;
}

int cuDevicePrimaryCtxRetain(long *context, int card) {
	*context = 1 + card;
	return card < setting("FAKE_TAKEN") ? 46 : health();
}

int cuCtxSetCurrent(long context) { return current = context - 1, 0; }
int cuCtxSynchronize() { return health(); }

int cuLaunchKernel() {
	static int launches;
	return ++launches == setting("FAKE_REFUSED") ? 2 : health();
}

int cuMemGetInfo_v2(long *free, long *total) { return *free = TOTAL - used, *total = TOTAL, health(); }

// As under WSL, it does not fail when the card is full.
int cuMemAlloc_v2(char **address, long bytes) {
	long *header = mmap(NULL, 4096 + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	used += *header = bytes;
	*address = (char *)header + 4096;
	return 0;
}

int cuMemFree_v2(char *address) {
	long *header = (long *)(address - 4096);
	used -= *header;
	return munmap(header, 4096 + *header);
}

int cuMemcpyHtoD_v2(void *to, void *from, long bytes) { return memcpy(to, from, bytes), health(); }
int cuMemcpyDtoH_v2(void *to, void *from, long bytes) { return memcpy(to, from, bytes), health(); }

// Machine code must be for the card, and PTX for it or an earlier one.
int cuModuleLoadData(void *module, const char *image) {
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
	int is_ptx = memcmp(image, ELFMAG, SELFMAG) != 0, made_for;
	if (is_ptx) made_for = atoi(strstr(image, ".target sm_") + strlen(".target sm_"));
	else made_for = header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
	FILE *log = fopen(getenv("FAKE_LOG"), "a");
	fprintf(log, "module %s_%d\n", is_ptx ? "compute" : "sm", made_for);
	fclose(log);
	return made_for == capability(current) || (is_ptx && made_for < capability(current)) ? 0 : 209;
}

SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuDevicePrimaryCtxReset_v2)
SUCCEEDS(cuCtxSetLimit)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(nvmlInit_v2)

int nvmlDeviceGetCount_v2(int *count) { return count_cards(count); }

int nvmlDeviceGetHandleByUUID(const char *uuid, long *card) {
	const char *start = setting("FAKE_MIG") ? "MIG-00000000-0000-0000-0000-" : "GPU-00000000-0000-0000-0000-";
	*card = atoi(uuid + strlen(start));
	return strncmp(uuid, start, strlen(start)) == 0 ? 0 : 6;
}

struct memory { unsigned version; long total, reserved, free, used; };

int nvmlDeviceGetMemoryInfo_v2(long card, struct memory *memory) {
	if (memory->version != (sizeof *memory | 2 << 24)) return 25;
	*memory = (struct memory){memory->version, TOTAL, 0, TOTAL - used, used};
	return 0;
}

struct process { unsigned pid; long bytes; unsigned instances[2]; };

static int list(int first_pid, unsigned listed, unsigned *count, struct process *processes) {
	unsigned room = *count;
	*count = listed;
	if (listed > room) return 7;
	for (unsigned i = 0; i < listed; i++) processes[i] = (struct process){first_pid + i, (i + 1L) << 20};
	return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(long card, unsigned *count, struct process *processes) {
	return list(5000000, card < setting("FAKE_TAKEN") ? 1 : setting("FAKE_OTHERS"), count, processes);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(long card, unsigned *count, struct process *processes) {
	return list(6000000, 1, count, processes);
}

// In drivers 535.43 to 535.86 these write past the end of the records.
int nvmlDeviceGetComputeRunningProcesses_v3() { abort(); }
int nvmlDeviceGetGraphicsRunningProcesses_v3() { abort(); }
