// Linked into releases. Go's net package is compiled with the system's headers, and calls this by the
// name that it has had since glibc 2.34.

int __res_search(const char *name, int class, int type, unsigned char *answer, int length);

__attribute__((visibility("hidden")))
int res_search(const char *name, int class, int type, unsigned char *answer, int length) {
	return __res_search(name, class, type, answer, length);
}
