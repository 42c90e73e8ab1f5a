package sqlstore

import (
	"database/sql/driver"
	"math"
	"reflect"
)

// A List passes any number of values as one parameter, which a query reads as
// the column "value" of json_each(?). A driver that has arrays may take Items.
type List struct {
	Items any // []string or []int64
}

// Value returns the list as a JSON array.
func (l List) Value() (driver.Value, error) { return asJSON{l.Items}.Value() }

func listOf[T ~string | ~int64](items []T) List {
	if reflect.TypeFor[T]().Kind() == reflect.String {
		return List{convert(items, reflect.Value.String)}
	}
	return List{convert(items, reflect.Value.Int)}
}

func convert[T, U any](items []T, plain func(reflect.Value) U) []U {
	all, converted := reflect.ValueOf(items), make([]U, len(items))
	for i := range converted {
		converted[i] = plain(all.Index(i))
	}
	return converted
}

// limitOf is the parameter of "LIMIT ?" for which 0 means all.
func limitOf(n int) int64 {
	if n <= 0 {
		return math.MaxInt64
	}
	return int64(n)
}
