package setup

import (
	"os"
	"path/filepath"

	"github.com/carryover/carryover/configs/clients"
)

// Detect lists the clients that have left a trace in the workspace or among
// the user's files, or whose command is installed.
func (m Machine) Detect() []*clients.Client {
	var found []*clients.Client
	for _, client := range clients.All() {
		inProject := m.Workspace != "" && client.PerProject() &&
			(isTrace(filepath.Join(m.Workspace, client.Marker)) || exists(filepath.Join(m.Workspace, client.Server.Project)))
		if inProject || exists(m.Path(client.Folder)) || exists(m.Path(client.Server.User)) || m.lookPath(client.Program) != "" {
			found = append(found, client)
		}
	}
	return found
}

// isTrace passes over a folder that holds only the context file which a close creates for Cursor.
func isTrace(marker string) bool {
	files, _ := os.ReadDir(marker) // it may be a file, or missing
	return exists(marker) && (len(files) != 1 || files[0].Name() != "context.md")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
