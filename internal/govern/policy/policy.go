// Package policy reads a project's policy: the commands that prove a change,
// the risks that raise its profile, and the paths that need a person.
//
// A policy is data until a person trusts its [Policy.Digest]. Reading one starts
// no process and opens no store, so a hook can afford it.
package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

const (
	// Dir is the control root of a project that is not bound to another.
	Dir = ".reins"
	// File is the policy's name in the control root.
	File = "policy.toml"
	// Version is the newest format that this release reads.
	Version = 1
)

// The ways in which a project has no policy to go by.
const (
	Missing   fault.Code = "policy_missing"
	Malformed fault.Code = "policy_invalid"
	Untrusted fault.Code = "policy_untrusted"
)

// A Policy is one parsed policy file. Its JSON form is what tasks pin and what
// the digest covers, so every field is omitted when empty: a new field leaves
// old digests as they were.
type Policy struct {
	// Digest names what the file says, comments included. Its encoding, line
	// endings and spacing are no part of it.
	Digest string `toml:"-" json:"digest,omitempty"`

	Version int `toml:"version" json:"version"`
	// Base is the branch that work is compared with.
	Base string `toml:"base,omitempty" json:"base,omitempty"`
	// Protected paths change only with a person's acceptance.
	Protected []string `toml:"protected,omitempty" json:"protected,omitempty"`
	// Generated paths are by-products that commands may write during a check.
	Generated []string `toml:"generated,omitempty" json:"generated,omitempty"`
	// Tests are test files beyond those that Reins knows by their names.
	Tests []string `toml:"tests,omitempty" json:"tests,omitempty"`
	// Context names the documents of the control root that every task is given.
	Context []string `toml:"context,omitempty" json:"context,omitempty"`

	Commands []Command     `toml:"command,omitempty" json:"commands,omitempty"`
	Risks    []Risk        `toml:"risk,omitempty" json:"risks,omitempty"`
	Requires []Requirement `toml:"require,omitempty" json:"requires,omitempty"`
	Rules    []Rule        `toml:"rule,omitempty" json:"rules,omitempty"`
	Signers  []Signer      `toml:"signer,omitempty" json:"signers,omitempty"`
	Delivery Delivery      `toml:"delivery,omitempty" json:"delivery,omitzero"`
}

// A Command is one shell line that the host runs to prove a change.
type Command struct {
	ID  string `toml:"id" json:"id"`
	Run string `toml:"run" json:"run"`
	// Kind is KindTest unless the policy says otherwise.
	Kind string `toml:"kind,omitempty" json:"kind,omitempty"`
	// Dir is where it runs, relative to the checkout's root.
	Dir string `toml:"dir,omitempty" json:"dir,omitempty"`
	// Paths are the files whose change selects it; the default is all of Dir.
	Paths []string `toml:"paths,omitempty" json:"paths,omitempty"`
	// Profile is the lowest profile that runs it.
	Profile Profile `toml:"profile,omitempty" json:"profile,omitempty"`
	Timeout Span    `toml:"timeout,omitempty" json:"timeout,omitempty"`
	// Optional commands are reported, but decide nothing.
	Optional bool `toml:"optional,omitempty" json:"optional,omitempty"`
	Grants
}

// KindTest marks the commands that run tests, and so can prove a bug fix.
const KindTest = "test"

// A Span is a time as the file has it, with a unit or as a number of seconds.
type Span string

// UnmarshalText takes a number as well as a string.
func (s *Span) UnmarshalText(typed []byte) error {
	*s = Span(typed)
	return nil
}

// DefaultTimeout bounds a command that names no timeout of its own.
const DefaultTimeout = 15 * time.Minute

// Limit is how long the command may take.
func (c Command) Limit() time.Duration {
	if d, err := text.Duration(string(c.Timeout)); err == nil {
		return d
	}
	return DefaultTimeout
}

// Grants are what a command may use beyond its checkout.
type Grants struct {
	Network     string   `toml:"network,omitempty" json:"network,omitempty"` // none, restricted or full
	Ports       []int    `toml:"ports,omitempty" json:"ports,omitempty"`
	Sockets     []string `toml:"sockets,omitempty" json:"sockets,omitempty"`
	Readable    []string `toml:"readable,omitempty" json:"readable,omitempty"`
	Writable    []string `toml:"writable,omitempty" json:"writable,omitempty"`
	Credentials []string `toml:"credentials,omitempty" json:"credentials,omitempty"` // names of variables
}

// A Risk raises the tier of a task whose prompt holds one of its words, or that
// changes one of its paths.
type Risk struct {
	Tier  Tier     `toml:"tier" json:"tier"`
	Paths []string `toml:"paths,omitempty" json:"paths,omitempty"`
	Words []string `toml:"words,omitempty" json:"words,omitempty"`
	// Context names the documents of the control root that such a task is given.
	Context []string `toml:"context,omitempty" json:"context,omitempty"`
}

// A Requirement makes every task of a profile, or a higher one, add or change a
// document that matches one of its paths.
type Requirement struct {
	Profile Profile  `toml:"profile" json:"profile"`
	Paths   []string `toml:"paths" json:"paths"`
	Reason  string   `toml:"reason,omitempty" json:"reason,omitempty"`
}

// A Rule answers an agent that is about to run a command, write one of
// Paths or read one of Reads.
type Rule struct {
	Action   string   `toml:"action" json:"action"` // allow, ask or deny
	Commands []string `toml:"commands,omitempty" json:"commands,omitempty"`
	Paths    []string `toml:"paths,omitempty" json:"paths,omitempty"`
	Reads    []string `toml:"reads,omitempty" json:"reads,omitempty"`
	Reason   string   `toml:"reason,omitempty" json:"reason,omitempty"`
}

// A Signer is someone whose receipts the team accepts.
type Signer struct {
	Name string `toml:"name" json:"name"`
	Key  string `toml:"key" json:"key"`
}

// Delivery says how a task of the full profile is reviewed.
type Delivery struct {
	// Review keeps such a task open until an independent review is attested.
	Review    bool     `toml:"review,omitempty" json:"review,omitempty"`
	Provider  string   `toml:"provider,omitempty" json:"provider,omitempty"` // github or codeup
	Reviewers []string `toml:"reviewers,omitempty" json:"reviewers,omitempty"`
}

func (p *Policy) digest(source []byte) string {
	meaning, _ := json.Marshal(p) // strings, numbers and lists of them always encode
	sum := sha256.Sum256(append(meaning, bytes.Join(bytes.Fields(source), nil)...))
	return hex.EncodeToString(sum[:])
}
