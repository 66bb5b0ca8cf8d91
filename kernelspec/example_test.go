package kernelspec_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"gokernel/kernelspec"
)

func Example() {
	environment, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(environment)
	location := kernelspec.Prefix(environment)

	folder, err := kernelspec.Install(location)
	fmt.Println(strings.TrimPrefix(folder, environment), err)
	_, err = kernelspec.Uninstall(location)
	fmt.Println(err)
	_, err = kernelspec.Uninstall(location)
	fmt.Println(errors.Is(err, kernelspec.ErrNotInstalled))
	// Output:
	// /share/jupyter/kernels/gokernel <nil>
	// <nil>
	// true
}
