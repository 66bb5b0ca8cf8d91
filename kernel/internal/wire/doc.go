// Package wire turns Jupyter messages into signed frames, and back.
//
// On the wire a message is its routing frames, a delimiter, an HMAC, and the
// four JSON frames that the HMAC covers: header, parent header, metadata and
// content. Nothing is parsed until the HMAC has been verified.
package wire
