package screen_test

import (
	"fmt"

	"gokernel/internal/frontend/screen"
)

func ExampleConnect() {
	greeting := screen.Bundle{"text/plain": "hello", "text/html": "<b>hello</b>"}

	screen.Connect(func(b screen.Bundle) { fmt.Println("the sink got", b["text/html"]) })
	screen.Show(greeting)

	screen.Connect(nil)
	screen.Show(greeting)
	screen.Show(screen.Bundle{"image/png": []byte("no text, so nothing is printed")})
	// Output:
	// the sink got <b>hello</b>
	// hello
}
