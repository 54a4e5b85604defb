package safefile

import (
	"io/fs"
	"os"
)

// Windows gives no link count or owner with a file's description, and cannot sync a folder.

func linkCount(fs.FileInfo) int { return 1 }

func keepOwner(*os.File, fs.FileInfo) {}

func syncFolder(*os.Root, string) error { return nil }
