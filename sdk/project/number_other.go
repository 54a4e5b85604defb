//go:build !unix

package project

func fileNumber(string) uint64 { return 0 }

func device(string) uint64 { return 0 }
