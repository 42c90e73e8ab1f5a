package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store"
)

func (l *Ledger) tables() []*table { return Schema{Store: "ledger"}.tables() }

// Dump implements [store.Portable] for every table of the schema. A column that
// refers to another row gives way to that row's key, such as "run.id", and the
// column "machine" is empty for this machine.
func (l *Ledger) Dump(ctx context.Context, visit func(store.Item) error) error {
	return l.read(ctx, func(tx *sql.Tx) error {
		for _, t := range l.tables() {
			if err := l.dumpTable(ctx, tx, t, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Ledger) dumpTable(ctx context.Context, tx *sql.Tx, t *table, visit func(store.Item) error) error {
	columns, from := "t.*", t.name+" t"
	for column, parent := range t.parents {
		from += fmt.Sprintf(" LEFT JOIN %s p_%s ON p_%[2]s.%s = t.%[2]s", parent.name, column, parent.serial)
		for _, part := range parent.key {
			columns += fmt.Sprintf(`, p_%s.%s AS "%[1]s.%[2]s"`, column, part)
		}
	}
	if t.serial != "" {
		from += " ORDER BY t." + t.serial
	}
	return forEach(ctx, tx, func(rows *sql.Rows) error {
		row, err := scanColumns(rows)
		if err != nil {
			return err
		}
		delete(row, t.serial)
		for column := range t.parents {
			delete(row, column)
		}
		if row["machine"] == l.machine {
			row["machine"] = ""
		}
		return visit(store.Item{Row: &store.Row{Table: t.name, Columns: row}})
	}, "SELECT "+columns+" FROM "+from)
}

func scanColumns(rows *sql.Rows) (map[string]any, error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(names))
	for i := range values {
		values[i] = &values[i]
	}
	err = rows.Scan(slices.Clone(values)...)
	row := make(map[string]any, len(names))
	for i, name := range names {
		if data, ok := values[i].([]byte); ok && data == nil {
			values[i] = []byte{} // a driver may spell the empty blob like NULL
		}
		row[name] = values[i]
	}
	return row, err
}

// Load implements [store.Portable].
func (l *Ledger) Load(ctx context.Context, items []store.Item) error {
	tables := l.tables()
	return l.write(ctx, func(tx *sql.Tx) error {
		for same := range store.Stretches(items, store.Item.Kind) {
			i := slices.IndexFunc(tables, func(t *table) bool { return same[0].Row != nil && t.name == same[0].Row.Table })
			if i < 0 {
				return fault.New(fault.Unsupported, "a ledger holds no %q", same[0].Kind()).Fix("Use the release of Reins that wrote the source.")
			}
			if err := l.loadRows(ctx, tx, tables[i], same); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *Ledger) loadRows(ctx context.Context, tx *sql.Tx, t *table, items []store.Item) error {
	var columns, values, args []string
	for _, name := range slices.Sorted(maps.Keys(items[0].Row.Columns)) {
		if !strings.Contains(name, ".") {
			columns, values, args = append(columns, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`), append(values, "?"), append(args, name)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(t.parents)) {
		parent := t.parents[column]
		columns = append(columns, column)
		values = append(values, fmt.Sprintf("(SELECT %s FROM %s WHERE %s = ?)", parent.serial, parent.name, strings.Join(parent.key, " = ? AND ")))
		for _, part := range parent.key {
			args = append(args, column+"."+part)
		}
	}
	rows := make([][]any, len(items))
	for i, it := range items {
		for _, name := range args {
			value := it.Row.Columns[name]
			if name == "machine" && value == "" {
				value = l.machine
			}
			rows[i] = append(rows[i], value)
		}
	}
	return l.each(ctx, tx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING",
		t.name, strings.Join(columns, ", "), strings.Join(values, ", ")), rows)
}
