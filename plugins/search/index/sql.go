package index

import (
	"database/sql"
	"fmt"
)

// transact runs work in a transaction, in which prepared statements stay usable.
func (x *Index) transact(begin string, work func() error) error {
	if _, err := x.exec(begin); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = x.exec("ROLLBACK") // SQLite may have done so already
		}
	}()
	if err := work(); err != nil {
		return err
	}
	_, err := x.exec("COMMIT")
	committed = err == nil
	return err
}

// prepared keeps each statement, as parsing one costs more than a small search.
func (x *Index) prepared(statement string) (*sql.Stmt, error) {
	if x.statements[statement] == nil {
		parsed, err := x.db.Prepare(statement)
		if err != nil {
			return nil, err
		}
		x.statements[statement] = parsed
	}
	return x.statements[statement], nil
}

func (x *Index) exec(statement string, arguments ...any) (sql.Result, error) {
	parsed, err := x.prepared(statement)
	if err != nil {
		return nil, err
	}
	return parsed.Exec(arguments...)
}

// columns are the places that a row's values go to.
type columns []any

// each scans the rows of a query one by one, and calls visit after each.
func (x *Index) each(into columns, visit func(), statement string, arguments ...any) error {
	parsed, err := x.prepared(statement)
	if err != nil {
		return err
	}
	rows, err := parsed.Query(arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err) // a value of the wrong type
		}
		visit()
	}
	return rows.Err()
}

func (x *Index) number(statement string, arguments ...any) (n int, err error) {
	err = x.each(columns{&n}, func() {}, statement, arguments...)
	return n, err
}

const countParts = "SELECT sum(parts) FROM totals"
