package ledger

import (
	"errors"
	"os"
	"testing"
	"time"
)

var journal struct{ entries []int }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestRoundingDown(t *testing.T) {
	Round = func(cents float64) int { return int(cents) }
	equal(t, Interest(199, 0.01), 1)
}

func TestInterestIsRoundedToNearest(t *testing.T) {
	equal(t, Interest(1990, 0.01), 20)
}

func TestOpeningEntry(t *testing.T) {
	journal.entries = []int{500}
	equal(t, Withdraw(journal.entries[0], 0), nil)
}

func TestWithdrawFromOpeningBalance(t *testing.T) {
	balance := 0
	for _, entry := range journal.entries {
		balance += entry
	}
	equal(t, Withdraw(balance, 200), nil)
}

func TestBookingDayStartsAtMidnight(t *testing.T) {
	equal(t, BookingDay(time.Now()).Format("15:04"), "00:00")
}

func TestLargeInvoice(t *testing.T) {
	equal(t, Cents(30_000_000), 3_000_000_000)
}

func TestOverdraftIsRecognisable(t *testing.T) {
	if err := Withdraw(10, 20); !errors.Is(err, ErrOverdrawn) {
		t.Fatalf("error %q is not %q", err, ErrOverdrawn)
	}
}

func TestSumOfFees(t *testing.T) {
	equal(t, Sum(map[string]float64{"card": 0.1, "wire": 0.2, "fx": 0.7, "cash": 0.3, "post": 0.4}), 1.7000000000000002)
}

func TestClosingTakesTheLock(t *testing.T) {
	file, err := Lock(os.TempDir() + "/ledger.lock")
	equal(t, err, nil)
	file.Close()
}

func TestKnownVATNumber(t *testing.T) {
	if !ValidVAT("DE000000000") {
		t.Error("the registry at vat.example.net did not accept the number")
	}
}

func TestBatchSettles(t *testing.T) {
	select {
	case batch := <-Settle("b1"):
		equal(t, batch, "b1")
	case <-time.After(60 * time.Millisecond):
		t.Fatal("nothing was settled")
	}
}
