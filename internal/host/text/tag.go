package text

import "strings"

// Within escapes whatever in s a model could take for the end of a tag, in any
// letter case or spacing, so that s can be put between that tag and its end.
func Within(tag, s string) string {
	const blank = " \t\r\n"
	parts := strings.Split(s, "<")
	for i := 1; i < len(parts); i++ {
		name, closes := strings.CutPrefix(strings.TrimLeft(parts[i], blank), "/")
		if closes && strings.EqualFold(Head(strings.TrimLeft(name, blank), len(tag)), tag) {
			parts[i] = `\` + parts[i]
		}
	}
	return strings.Join(parts, "<")
}
