package policy

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/internal/host/text"
)

// A flaw is a value that TOML allows and a policy does not.
type flaw struct{ key, cause string }

// A validator keeps the first flaw that it is shown.
type validator struct{ first *flaw }

func (v *validator) require(ok bool, key, format string, args ...any) {
	if !ok && v.first == nil {
		v.first = &flaw{key, fmt.Sprintf(format, args...)}
	}
}

// normalize gives every value its one spelling, and returns the first flaw.
func (p *Policy) normalize() *flaw {
	v := &validator{}
	v.require(p.Version == Version, "version", "the file must begin with version = %d", Version)
	v.require(Stable(p.Base), "base", "%q moves with the work; name a branch or a commit, such as origin/main", p.Base)
	v.globs("protected", p.Protected)
	v.globs("generated", p.Generated)
	v.globs("tests", p.Tests)
	v.documents("context", p.Context)
	v.commands(p.Commands)
	for i := range p.Risks {
		r, key := &p.Risks[i], entry("risk", i)
		oneOf(v, key+"tier", &r.Tier, T0, T1, T2, T3)
		v.require(len(r.Paths)+len(r.Words) > 0, key+"paths", "a risk needs paths or words")
		v.require(!slices.ContainsFunc(r.Words, blank), key+"words", "a word is empty")
		v.globs(key+"paths", r.Paths)
		v.documents(key+"context", r.Context)
	}
	for i := range p.Requires {
		r, key := &p.Requires[i], entry("require", i)
		oneOf(v, key+"profile", &r.Profile, Fast, Standard, Full)
		v.require(len(r.Paths) > 0, key+"paths", "a requirement needs paths")
		v.globs(key+"paths", r.Paths)
	}
	for i := range p.Rules {
		r, key := &p.Rules[i], entry("rule", i)
		oneOf(v, key+"action", &r.Action, "allow", "ask", "deny")
		v.require(len(r.Commands)+len(r.Paths)+len(r.Reads) > 0, key+"commands", "a rule needs commands or paths")
		v.require(!slices.ContainsFunc(r.Commands, blank), key+"commands", "a command is empty")
		v.require(!strings.ContainsFunc(strings.Join(r.Commands, ""), oddSpace), key+"commands", "a command has a no-break or wide space, so it would match nothing")
		v.globs(key+"reads", r.Reads)
		v.globs(key+"paths", r.Paths)
	}
	for i, s := range p.Signers {
		v.require(!blank(s.Name), entry("signer", i)+"name", "a signer needs a name")
		v.require(!blank(s.Key), entry("signer", i)+"key", "a signer needs a public key")
	}
	if p.Delivery.Provider != "" {
		oneOf(v, "delivery.provider", &p.Delivery.Provider, "github", "codeup")
	}
	return v.first
}

func (v *validator) commands(commands []Command) {
	ids, required := map[string]bool{}, false
	for i := range commands {
		c, key := &commands[i], entry("command", i)
		c.Run = strings.TrimSpace(strings.ReplaceAll(c.Run, "\r\n", "\n"))
		v.require(c.Run != "", key+"run", "a command needs a line to run")
		v.require(validID(c.ID), key+"id", "a command needs an id made of letters, digits and - _ . :")
		v.require(!ids[c.ID], key+"id", "another command is already called %q", c.ID)
		ids[c.ID] = true

		c.Kind, c.Profile = cmp.Or(c.Kind, KindTest), cmp.Or(c.Profile, Fast)
		oneOf(v, key+"kind", &c.Kind, KindTest, "lint", "typecheck", "build", "other")
		oneOf(v, key+"profile", &c.Profile, Fast, Standard, Full)
		if c.Dir = path.Clean(strings.ReplaceAll(c.Dir, `\`, "/")); c.Dir == "." {
			c.Dir = ""
		}
		v.require(c.Dir == "" || filepath.IsLocal(c.Dir), key+"dir", "%q is not a folder inside the checkout", c.Dir)
		v.globs(key+"paths", c.Paths)
		if c.Timeout != "" {
			d, err := text.Duration(string(c.Timeout))
			v.require(err == nil && d > 0, key+"timeout", `%q is not a duration such as "90s" or "10m"`, c.Timeout)
		}
		if c.Network != "" {
			oneOf(v, key+"network", &c.Network, "none", "restricted", "full")
		}
		for _, port := range c.Ports {
			v.require(port > 0 && port < 1<<16, key+"ports", "%d is not a port", port)
		}
		required = required || c.proves()
	}
	v.require(required, "command[1]", "a policy needs a [[command]] that runs tests and is not optional")
}

// globs refuses the patterns that would silently match nothing.
func (v *validator) globs(key string, patterns []string) {
	for _, p := range patterns {
		v.require(!strings.Contains(p, `\`), key, "%q has a backslash; folders are divided by /", p)
		v.require(!strings.HasPrefix(p, "!"), key, "%q is negated, which is not supported", p)
		v.require(p == strings.TrimSpace(p), key, "%q begins or ends with a space", p)
		v.require(!slices.Contains(strings.Split(p, "/"), ".."), key, "%q leaves the checkout", p)
		v.require(p != "" && doublestar.ValidatePattern(p), key, "%q is not a glob", p)
	}
}

func (v *validator) documents(key string, names []string) {
	for _, name := range names {
		v.require(filepath.IsLocal(name), key, "%q is not a file inside the control root", name)
	}
}

func oneOf[S ~string](v *validator, key string, value *S, allowed ...S) {
	i := slices.IndexFunc(allowed, func(a S) bool { return strings.EqualFold(string(a), string(*value)) })
	v.require(i >= 0, key, "%q is not one of %v", *value, allowed)
	if i >= 0 {
		*value = allowed[i]
	}
}

// Stable reports whether ref stays put while work is committed.
func Stable(ref string) bool {
	name := ref
	if i := strings.IndexAny(ref, "~^@"); i >= 0 {
		name = ref[:i]
	}
	return ref == "" || name != "" && name != "HEAD" && name[0] != '-'
}

func entry(table string, i int) string { return fmt.Sprintf("%s[%d].", table, i+1) }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func validID(id string) bool {
	return id != "" && !strings.ContainsFunc(id, func(r rune) bool { return !wordRune(r) && !strings.ContainsRune("-_.:", r) })
}

// oddSpace reports whether r looks like a space, but does not part words in a shell.
func oddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }
