package text

import "testing"

func TestDollars(t *testing.T) {
	for usd, want := range map[float64]string{0: "$0.00", 0.004: "$0.004", 0.01234: "$0.0123", 0.5: "$0.50", 0.99999: "$1.00", 12.345678: "$12.35", -2: "−$2.00"} {
		if got := Dollars(usd); got != want {
			t.Errorf("Dollars(%v) = %q, want %q", usd, got, want)
		}
	}
}
