package text

import (
	"fmt"
	"strings"
)

// Dollars spells a cost: in cents or, below a dollar, with up to two more digits.
func Dollars(usd float64) string {
	switch {
	case usd < 0:
		return "−" + Dollars(-usd)
	case usd < 1:
		return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("$%.4f", usd), "0"), "0")
	}
	return fmt.Sprintf("$%.2f", usd)
}
