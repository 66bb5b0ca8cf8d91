// Package assist completes and describes the names in a cell that is still being typed.
//
// Such a cell seldom parses, so two questions are answered apart. What is being asked about comes from
// the tokens before the cursor: a word, and the operand before its dot. What the names there mean comes
// from a draft, which is the cell cut off at the cursor, mended, and type-checked with errors ignored.
// The operand is then checked alone, among those names.
//
// All checking happens in packages that are thrown away, so the notebook never changes.
// Offsets count bytes.
package assist
