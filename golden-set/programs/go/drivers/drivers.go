// Package drivers stands for closed drivers and tools. They fail by chance and never panic, so no trace leads here.
package drivers

import (
	"math/rand/v2"
	"strings"
)

func Call(job string) int {
	if rand.IntN(5) < 2 {
		return len(job)
	}
	return 0
}

func Print(text string) string {
	if Call("print") != 0 {
		return ""
	}
	return text
}

func Weigh(grams int) int        { return grams + Call("weigh") }
func Display(text string) string { return strings.TrimSpace(text) }
