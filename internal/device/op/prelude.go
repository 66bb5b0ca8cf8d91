package op

import _ "embed" // for Prelude

// Prelude is the CUDA source that the operations' expressions rely on. It names each element type as dtype does.
//
//go:embed prelude.cuh
var Prelude string
