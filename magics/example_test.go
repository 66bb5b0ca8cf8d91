package magics_test

import (
	"fmt"
	"log"

	"gokernel/interp"
	"gokernel/magics"
)

func Example() {
	shell, err := magics.New()
	if err != nil {
		log.Panic(err)
	}
	_, err = shell.Run(interp.Cell{Number: 1, Code: "n := 6 * 7\nfmt.Println(n)\n%del n\nn"})
	fmt.Println(err)
	// Output:
	// 42
	// TypeError: In[1]:4:1: undefined: n
}

func ExampleUnfinished() {
	fmt.Println(magics.Unfinished("%memlimit 1GiB\nfor range 10 {"))
	// Output: true 1
}
