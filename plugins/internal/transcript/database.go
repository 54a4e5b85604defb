package transcript

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// database is one unchanging view of a client's SQLite file.
type database struct {
	*sql.Tx
	pool *sql.DB
}

// openDatabase opens a client's database so that nothing is written in it or
// created beside it. Merely read-only, SQLite would create the files of the
// write-ahead log. They exist while the client runs, or after it was killed,
// and then hold its newest rows; without them the database is complete.
func openDatabase(path string) (database, error) {
	options := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(1000)", "temp_store(MEMORY)", "trusted_schema(OFF)"}}
	if _, err := os.Stat(RealPath(path) + "-wal"); err == nil {
		options.Set("readonly_shm", "1")
	} else {
		options.Set("immutable", "1")
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return database{}, err
	}
	view, err := pool.Begin()
	if err != nil {
		_ = pool.Close()
	}
	return database{view, pool}, err
}

func (db database) close() {
	_ = db.Rollback() // nothing was written
	_ = db.pool.Close()
}

// each scans every row of a query into the destinations, and calls visit after each.
func (db database) each(query string, arguments, destinations []any, visit func()) error {
	rows, err := db.Query(query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
