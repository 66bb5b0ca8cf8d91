package worker

import "golang.org/x/sys/unix"

// addMATLAB reads the attributes with which MAT v7.3 says what an object stands for.
func (o *object) addMATLAB(described *Object) {
	described.Empty = o.has("MATLAB_empty") // whatever its value
	described.Sparse, described.Opaque = o.has("MATLAB_sparse"), o.has("MATLAB_object_decode")
	if o.has("MATLAB_class") {
		described.Class = o.word("MATLAB_class")
	}
}

func (o *object) has(attribute string) bool {
	return call("H5Aexists", o.id, uintptr(cString(attribute))) > 0
}

func (o *object) word(name string) string {
	const longest = 1 << 12
	attribute := call64("H5Aopen", o.id, uintptr(cString(name)), defaults)
	defer release(attribute)
	t, space := call64("H5Aget_type", attribute), call64("H5Aget_space", attribute)
	defer release(space)
	defer release(t)
	size := invoke("H5Tget_size", t)
	if call("H5Tget_class", t) != stringClass || size > longest || call64("H5Sget_simple_extent_npoints", space) != 1 {
		damaged("the attribute %s is not a word", name)
	}
	if call("H5Tis_variable_str", t) > 0 { // as h5py writes a str
		address := make([]uintptr, 1)
		call("H5Aread", attribute, t, uintptr(first(address)))
		defer invoke("H5free_memory", address[0])
		return unix.BytePtrToString((*byte)(pointer(address[0])))
	}
	buffer := make([]byte, size)
	call("H5Aread", attribute, t, uintptr(first(buffer)))
	return unix.ByteSliceToString(buffer)
}
