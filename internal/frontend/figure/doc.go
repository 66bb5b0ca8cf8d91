// Package figure draws images, charts and progress bars from numbers on the host.
//
// A figure has up to three forms. HTML keeps the user's text as text, so that it takes the theme's colour
// and the browser's fonts, and uses only what JupyterLab allows in an untrusted notebook. PNG is for
// front ends and exports without HTML. A console gets one line of text.
package figure

import "gokernel/internal/frontend/screen"

// A Figure is something to show.
type Figure interface {
	// Bundle draws the figure. A draft will soon be replaced, so it may lack a form that is slow to make.
	Bundle(draft bool) screen.Bundle
}
