// Package batch runs a notebook from top to bottom, with no Python.
//
// It is a small Jupyter front end. The kernel is the ordinary one, in a process of its own, so cells
// behave as they do in JupyterLab, and a crash cannot take the outputs with it. Parameters reach
// the kernel as a %%parameters cell that stays in the notebook: what is recorded is what ran.
package batch
