package shell

import (
	"regexp"
	"strings"
	"sync"
)

// plainSed matches scripts that only select lines and substitute. Others may write
// a file (w) or run a command (e).
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	const (
		// Seds disagree on whether a slash in brackets ends a pattern, so there is none.
		pattern = `/([^/\\[\n]|\\.|\[\^?[^]/\\[^\n]+\])*/`
		address = `(\+?\d+|\$|` + pattern + `)`
		command = ` *(` + address + `(,` + address + `)?!? *)?([pdq=]|s` + pattern + `([^/\\\n]|\\.)*/[gpiI\d]*) *`
	)
	return regexp.MustCompile(`^` + command + `(;` + command + `)*;?$`)
})

// sedOnlyPrints reports whether sed's options and scripts are all plainly harmless.
func sedOnlyPrints(args []string) bool {
	scriptNext, scripted := false, false
	for _, arg := range args {
		script, isOption := arg, strings.HasPrefix(arg, "-")
		switch rest := strings.TrimLeft(arg, "-nErsuz"); {
		case scriptNext:
		case isShort(arg) && (rest == "" || rest == "e"), arg == "--quiet":
			scriptNext = rest == "e"
			continue
		case isShort(arg) && rest[0] == 'e':
			script = rest[1:]
		case scripted && !isOption: // a file to read
			continue
		}
		if !plainSed().MatchString(script) {
			return false
		}
		scriptNext, scripted = false, true
	}
	return scripted
}
