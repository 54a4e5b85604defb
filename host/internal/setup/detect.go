package setup

import (
	"os"
	"path/filepath"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/paths"
)

// Detect lists the clients that have left a trace in the workspace or among
// the user's files, or whose command is installed.
func (m Machine) Detect() []*clients.Client {
	var found []*clients.Client
	for _, client := range clients.All() {
		// A shared file of servers is a trace of the client whose hooks stand beside it, or else of the first.
		serverFile, _ := m.files(client, false)
		inProject := m.Workspace != "" && client.PerProject() &&
			(isTrace(m.absolute(client.Marker)) || paths.Exists(m.absolute(serverFile)) && m.ownsServerFile(client, false))
		if inProject || isTrace(m.Path(client.Folder)) || paths.Exists(m.Path(client.Server.User)) || m.lookPath(client.Program) != "" {
			found = append(found, client)
		}
	}
	return found
}

// Agent returns the path of a client's agent for the terminal, or "" if it is not installed.
func (m Machine) Agent(client *clients.Client) string {
	if client.Start == nil {
		return ""
	}
	for _, name := range client.Start.Programs {
		if path := m.lookPath(name); path != "" {
			return path
		}
	}
	return ""
}

// isTrace passes over a folder that holds only what Carryover may have put there
// for another client: Cursor's context file, or VS Code's hooks in Copilot's folder.
func isTrace(marker string) bool {
	files, _ := os.ReadDir(marker) // it may be a file, or missing
	return paths.Exists(marker) && (len(files) != 1 || files[0].Name() != "context.md" &&
		(files[0].Name() != "hooks" || filepath.Base(marker) != ".copilot"))
}
