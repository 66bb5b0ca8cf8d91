package kernel

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// In testLanguage each line of a cell is a verb and its argument.
type testLanguage struct {
	kernel     *Kernel
	remembered []string
}

func (*testLanguage) Info() Info {
	return Info{Version: "1.2.3", LanguageVersion: "go1.26", Banner: "a test language"}
}

func (*testLanguage) IsComplete(code string) (status, indent string) {
	if strings.HasSuffix(code, "{") {
		return "incomplete", "\t"
	}
	return "complete", ""
}

// Complete offers the word before the cursor in capitals.
func (*testLanguage) Complete(code string, cursor int) (matches []Match, start int) {
	if start = strings.LastIndex(code[:cursor], " ") + 1; start < cursor {
		matches = []Match{{Text: strings.ToUpper(code[start:cursor]), Kind: "keyword", Signature: "loud"}}
	}
	return matches, start
}

// Inspect shows what follows the cursor.
func (*testLanguage) Inspect(code string, cursor int) Bundle {
	if cursor == len(code) {
		return nil
	}
	return plain(code[cursor:])
}

func (l *testLanguage) Execute(cell Cell) (result Bundle, err error) {
	for line := range strings.SplitSeq(cell.Code, "\n") {
		verb, argument, _ := strings.Cut(line, " ")
		if result, err = l.run(cell, verb, argument); err != nil {
			break
		}
	}
	return result, err
}

func plain(value any) Bundle { return Bundle{"text/plain": fmt.Sprint(value)} }

func (l *testLanguage) run(cell Cell, verb, argument string) (Bundle, error) {
	count, _ := strconv.Atoi(argument)
	switch verb {
	case "value":
		return plain(argument), nil
	case "bytes":
		return Bundle{"image/png": []byte(argument)}, nil
	case "nan":
		l.kernel.Display(Bundle{"application/json": math.NaN()})
		return Bundle{"application/json": math.NaN()}, nil
	case "describe":
		return plain(fmt.Sprint(cell.Count, cell.Silent, len(cell.Interrupts))), nil
	case "remember":
		l.remembered = append(l.remembered, argument)
		return plain(l.remembered), nil

	case "print":
		fmt.Println(argument)
	case "eprint":
		fmt.Fprintln(os.Stderr, argument)
	case "lines":
		for i := range count {
			fmt.Println(i)
		}
	case "megabytes":
		fmt.Print(strings.Repeat("x", count<<20))
	case "child":
		child := exec.Command("echo", argument)
		child.Stdout = os.Stdout
		return nil, child.Run()
	case "background":
		go l.showOnceExists(argument)

	case "display":
		l.kernel.Display(plain(argument))
	case "progress":
		l.kernel.DisplayWithID("bar", plain(0))
		for i := range count {
			l.kernel.UpdateDisplay("bar", plain(i+1))
		}
	case "clear":
		l.kernel.ClearOutput(true)

	case "wait":
		<-cell.Interrupts
	case "flood":
		for len(cell.Interrupts) == 0 {
			fmt.Println("more")
		}
	case "hang":
		time.Sleep(time.Hour)

	case "raise":
		return nil, fmt.Errorf("wrapped: %w", &Error{Name: "Raised", Message: argument, Traceback: []string{"a", "b"}})
	case "panic":
		panic(argument)
	case "crash":
		crashWithGoroutines(count)
	case "exit":
		log.Fatal(argument)
	default:
		return nil, errors.New("unknown verb " + verb)
	}
	return nil, nil
}

func (l *testLanguage) showOnceExists(path string) {
	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		time.Sleep(time.Millisecond)
	}
	fmt.Println("printed later")
	l.kernel.Display(plain("displayed later"))
}

// crashWithGoroutines causes a fatal error, whose report lists every goroutine.
func crashWithGoroutines(count int) {
	for range count {
		go time.Sleep(time.Hour)
	}
	new(sync.Mutex).Unlock()
}
