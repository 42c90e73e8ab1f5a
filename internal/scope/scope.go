// Package scope says whose data a store call may touch, and names new rows.
package scope

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

// A Scope is the first argument of every store call after the context. Stores
// apply it inside the query.
type Scope struct {
	Namespace string
	Owner     string
	Project   string
}

// NewID returns a random ID of 80 bits: sixteen lower-case letters and digits,
// with no prefix, so that a few characters abbreviate it.
func NewID() string {
	return strings.ToLower(rand.Text()[:16])
}

// IDOf returns an ID of the same form that follows from a name.
func IDOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}
