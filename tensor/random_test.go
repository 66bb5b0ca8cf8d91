package tensor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gokernel/tensor"
)

func TestTheRandomStateCanBeReadAndSet(t *testing.T) {
	tensor.Scope(func() T {
		tensor.Seed(3)
		tensor.Rand(2)
		state, want := tensor.RNGState(), tensor.Randn(4).Float64s()
		for _, saved := range []T{state, state.GPU()} {
			tensor.Seed(4)
			tensor.SetRNGState(saved)
			if got := tensor.Randn(4).Float64s(); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		for _, wrong := range []T{tensor.Zeros(16), tensor.Uint8.Zeros(15)} {
			func() {
				defer func() {
					if failure := recover(); !strings.Contains(fmt.Sprint(failure), "must be the Uint8[16]") {
						t.Errorf("got %v", failure)
					}
				}()
				tensor.SetRNGState(wrong)
			}()
		}
		return nil
	})
}
