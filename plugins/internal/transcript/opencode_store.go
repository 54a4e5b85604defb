package transcript

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
)

// All of OpenCode's sessions share one database, so a session's Path is the database's, "#", and its id.
const sessionMark = "#"

func init() {
	formats = append(formats, &format{
		client:        clients.OpenCode,
		recognises:    func(gjson.Result) bool { return false },
		describe:      func(*Transcript, string) bool { return false },
		read:          readOpenCode,
		tools:         openCodeTools,
		list:          listOpenCode,
		holds:         func(string) bool { return false },
		table:         openCodeTable,
		subagents:     openCodeSubagents,
		reportsUsage:  true,
		silentAtLimit: true,
	})
}

// openCodeDatabase is the file in the client's folder, unless the user has named another.
func openCodeDatabase(folder string) string {
	return resolve(folder, cmp.Or(os.Getenv("OPENCODE_DB"), "opencode.db"))
}

func listOpenCode(q Query, folder string) []Transcript {
	// A session's own time may lag behind that of its last part.
	const lag = 24 * time.Hour
	path := openCodeDatabase(folder)
	sessions, err := openCodeSessions(path, q.belongs(), `parent_id IS NULL AND time_updated >= ?`, q.Since.Add(-lag).UnixMilli())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		q.report(fmt.Errorf("read OpenCode's sessions in %s: %w", path, err))
	}
	return sessions
}

// openCodeSession returns the session that a Path names, if the path is in the client's database.
func openCodeSession(path string) (session Transcript, isOpenCodes bool, err error) {
	for _, folder := range logFolders(clients.OpenCode) {
		db := openCodeDatabase(folder)
		if id, found := strings.CutPrefix(path, db+sessionMark); found || path == db {
			sessions, err := openCodeSessions(db, isAbs, `id = ?`, id)
			if len(sessions) == 0 {
				return Transcript{}, true, cmp.Or(err, fmt.Errorf("%s names none of OpenCode's sessions; give %s#ID, with an id from `opencode session list`", path, db))
			}
			return sessions[0], true, nil
		}
	}
	return Transcript{}, false, nil
}

func openCodeSubagents(t Transcript) []Transcript {
	const descendants = `id IN (WITH RECURSIVE family(id) AS (SELECT id FROM session WHERE parent_id = ?
		UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id) SELECT id FROM family)`
	sessions, _ := openCodeSessions(databaseOf(t), isAbs, descendants, t.ID) // the session's own reading meets the same fault
	return sessions
}

func databaseOf(t Transcript) string { return strings.TrimSuffix(t.Path, sessionMark+t.ID) }

// openCodeSessions lists the sessions that meet a condition and started in a wanted folder.
// Their Size and Modified come from the indexes and the last messages alone.
func openCodeSessions(path string, wanted func(dir string) bool, condition string, argument any) (sessions []Transcript, err error) {
	const (
		usualPart = 2 << 10
		// The last message but one is still being written when the person has typed ahead.
		state = `WITH last AS (SELECT id, time_updated FROM message WHERE session_id = ?1 ORDER BY time_created DESC LIMIT 2)
			SELECT (SELECT count(*) FROM part WHERE session_id = ?1), max(?2, coalesce((SELECT max(time_updated) FROM last), 0),
				coalesce((SELECT max(part.time_updated) FROM last CROSS JOIN part ON part.message_id = last.id), 0))`
	)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	defer db.close()
	own, _ := Query{Client: clients.OpenCode.Name}.formats()
	var (
		id, dir        string
		updated, parts int64
		failure        error
	)
	err = db.each(`SELECT id, directory, time_updated FROM session WHERE `+condition, []any{argument}, []any{&id, &dir, &updated}, func() {
		if failure != nil || !wanted(dir) {
			return
		}
		if failure = db.QueryRow(state, id, updated).Scan(&parts, &updated); failure == nil && parts > 0 {
			sessions = append(sessions, Transcript{
				Client: clients.OpenCode.Name, ID: id, Path: path + sessionMark + id, Dir: filepath.Clean(dir),
				Modified: time.UnixMilli(updated), Size: parts * usualPart, listed: own[0], shared: true,
			})
		}
	})
	return sessions, cmp.Or(err, failure)
}

// openCodeTable has a row for each part, and one for the end of each message. What the
// person has undone is left out: the client deletes it only at the next prompt.
func openCodeTable(t Transcript, src *source) (*table, error) {
	const (
		index = `SELECT time_created AS at, 0 AS ends, id, octet_length(data) FROM part WHERE session_id = ?1
			UNION ALL SELECT time_updated, 1, id, 0 FROM message WHERE session_id = ?1 ORDER BY at, ends, id`
		bounds = `SELECT time_updated, coalesce((SELECT time_created FROM part WHERE id = revert ->> 'partID'),
			(SELECT min(time_created) FROM part WHERE message_id = revert ->> 'messageID'), ?) FROM session WHERE id = ?`
		part = `SELECT '{"role":' || json_quote(message.data ->> 'role') || ',"time":' || message.time_created ||
			',"summary":' || (json_type(message.data, '$.summary') IS 'true') || ',"part":' || part.data || '}'
			FROM part CROSS JOIN message ON message.id = part.message_id WHERE part.id = ? AND json_valid(message.data)`
		ending = `SELECT json_object('time', data -> '$.time.completed', 'error', data -> 'error') FROM message WHERE id = ? AND json_valid(data)`
	)
	db, err := openDatabase(databaseOf(t))
	if err != nil {
		return nil, err
	}
	src.closers = append(src.closers, db.close)
	var statements [2]*sql.Stmt // closed with the database
	for i, query := range []string{part, ending} {
		if statements[i], err = db.Prepare(query); err != nil {
			return nil, err
		}
	}
	var (
		session    table
		undone, at Position
		ends       int
		id         string
		size       int64
	)
	if err := db.QueryRow(bounds, toEnd, t.ID).Scan(&session.end, &undone); err != nil {
		return nil, err
	}
	err = db.each(index, []any{t.ID}, []any{&at, &ends, &id, &size}, func() {
		ends, id := ends, id
		if at < undone {
			session.add(row{at, size, func() (record string, err error) {
				if err = statements[ends].QueryRow(id).Scan(&record); errors.Is(err, sql.ErrNoRows) {
					return [...]string{"{", ""}[ends], nil // the message is not valid JSON, so its parts read as damaged
				}
				return record, err
			}})
		}
	})
	return &session, err
}
