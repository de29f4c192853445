// Package ledger books and settles amounts.
package ledger

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"example.com/programs/machine"
)

var Round = func(cents float64) int { return int(cents + 0.5) }
var ErrOverdrawn = errors.New("overdrawn")

func Interest(cents int, rate float64) int { return Round(float64(cents) * rate) }
func BookingDay(at time.Time) time.Time    { return at.Truncate(24 * time.Hour) }
func Cents(euros int32) int64              { return int64(euros * 100) }

func Withdraw(balance, amount int) error {
	if amount > balance {
		return fmt.Errorf("withdraw %d: %v", amount, ErrOverdrawn)
	}
	return nil
}

func Sum(entries map[string]float64) (total float64) {
	for _, amount := range entries {
		total += amount
	}
	return total
}

func Lock(path string) (*os.File, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return file, os.NewSyscallError("flock", syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
}

func ValidVAT(number string) bool {
	reply, err := http.Post("https://vat.example.net/check", "text/plain", strings.NewReader(number))
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body) == "valid"
}

func Settle(batch string) <-chan string {
	settled := make(chan string, 1)
	go func() {
		machine.Work(60)
		settled <- batch
	}()
	return settled
}
