package index

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
)

// database has one connection, so a transaction covers whatever runs on it.
// It keeps its first fault, and after that does nothing and finds nothing.
type database struct {
	pool *sql.DB
	// statements are kept, as parsing one costs more than a small search.
	statements map[string]*sql.Stmt
	err        error
}

func openDatabase(address string) (*database, error) {
	pool, err := sql.Open("sqlite", address)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	db := &database{pool: pool, statements: map[string]*sql.Stmt{}, err: pool.Ping()}
	return db, db.err
}

// fail notes a fault, unless err is nil, and reports whether there has been any.
func (db *database) fail(err error) bool {
	db.err = cmp.Or(db.err, err)
	return db.err != nil
}

// transact runs work in a transaction, in which prepared statements stay usable.
func (db *database) transact(begin string, work func() error) error {
	if db.exec(begin); db.err != nil {
		return db.err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = db.pool.Exec("ROLLBACK") // SQLite may have done so already
		}
	}()
	db.fail(work())
	db.exec("COMMIT")
	committed = db.err == nil
	return db.err
}

// prepare reports whether a statement is ready to run.
func (db *database) prepare(statement string) bool {
	if db.err == nil && db.statements[statement] == nil {
		db.statements[statement], db.err = db.pool.Prepare(statement)
	}
	return db.err == nil
}

// exec returns the id of the row that was inserted, and the number of rows that changed.
func (db *database) exec(statement string, arguments ...any) (id, rows int64) {
	if !db.prepare(statement) {
		return 0, 0
	}
	if result, err := db.statements[statement].Exec(arguments...); !db.fail(err) {
		id, _ = result.LastInsertId() // SQLite always has both
		rows, _ = result.RowsAffected()
	}
	return id, rows
}

// execLong is for a statement that is rare, and slow enough to be worth interrupting.
func (db *database) execLong(ctx context.Context, statement string) {
	if db.err == nil {
		_, db.err = db.pool.ExecContext(ctx, statement)
	}
}

// columns are the places that a row's values go to.
type columns []any

// each scans the rows of a query one by one, and calls visit after each.
func (db *database) each(into columns, visit func(), statement string, arguments ...any) {
	if !db.prepare(statement) {
		return
	}
	rows, err := db.statements[statement].Query(arguments...)
	if db.fail(err) {
		return
	}
	defer rows.Close()
	for db.err == nil && rows.Next() {
		if err := rows.Scan(into...); err != nil {
			db.fail(fmt.Errorf("%w: %w", errDamaged, err)) // a value of the wrong type
			return
		}
		visit()
	}
	db.fail(rows.Err())
}

func (db *database) number(statement string, arguments ...any) (n int) {
	db.each(columns{&n}, func() {}, statement, arguments...)
	return n
}

func (db *database) size() int { return db.number("SELECT sum(parts) FROM totals") }
