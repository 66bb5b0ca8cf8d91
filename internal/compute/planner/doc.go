// Package planner turns a graph of pending values into a few steps, and says which memory each step uses.
// It reads only the Graph that it is given, so it needs no lock, no device and no data.
//
// It works in two stages, and a Cache keeps the result of each:
//
//   - A plan is for one form of graph: its operations, their types, and which of its lengths are equal.
//     It says which values are stored, and has the code of each kernel. All else is computed where it is read.
//   - A Layout is a plan for particular lengths. Its steps are prepared, and its arrays have slots, which
//     are reused once their values have been read for the last time.
//
// Scalars, offsets and shifts are in neither. They are parameters, which each launch reads from its own Graph.
package planner
