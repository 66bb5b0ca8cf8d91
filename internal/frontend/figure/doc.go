// Package figure draws images, charts and progress bars from numbers on the host.
//
// Each comes in up to three forms. The HTML has users' text as text, so that it takes the theme's
// colour and the browser's fonts, and uses only what JupyterLab lets through in a notebook that it
// does not trust. The PNG is for front ends and exports that take no HTML. A console gets one line.
package figure

import "gokernel/internal/frontend/screen"

// A Figure is something to show.
type Figure interface {
	// Bundle draws the figure. A draft will soon be replaced, so it may lack a form that is slow to make.
	Bundle(draft bool) screen.Bundle
}
