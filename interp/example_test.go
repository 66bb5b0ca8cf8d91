package interp_test

import (
	"fmt"
	"log"

	"gokernel/interp"
)

func Example() {
	notebook, err := interp.New()
	if err != nil {
		log.Panic(err)
	}
	defer notebook.Close()
	for i, code := range []string{"x := tensor.Ones(3)", "(2*x + 1).Sum().Item()", "x + y"} {
		result, err := notebook.Run(interp.Cell{Number: i + 1, Code: code})
		if err != nil {
			fmt.Println(err)
		} else if result != nil {
			fmt.Println(result["text/plain"])
		}
	}
	// Output:
	// 9
	// TypeError: In[3]:1:5: undefined: y
}
