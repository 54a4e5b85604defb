package cli

import (
	"encoding/json"
	"testing"

	"github.com/carryover/carryover/host/internal/terminal"
)

func TestAResultWithNoTextOfItsOwnIsTidyAndWhole(t *testing.T) {
	for result, want := range map[string]string{
		`{"success":true,"message":"Found two.","openIssues":[{"id":7,"title":"Slow start"},{"id":12,"late":true}],"next_cursor":"x"}`: "" +
			"Found two.\nopen issues:\nID  TITLE       LATE\n7   Slow start\n12              yes\nnext cursor: x\n",
		`{"teams":[{"name":"web","people":["a","b"]}]}`: "teams:\n  - name: web\n    people:\n      - a\n      - b\n",
		`{"deliveries":[{"parcel":1}],"warnings":3}`:    "deliveries:\nPARCEL\n1\nwarnings: 3\n",
		`{"deliveries":[{"sink":"log","status":"delivered","location":"/x"},{"sink":"web","status":"failed","error":"no token"}]}`: "" +
			"Sent to log: /x\nFailed to send to web: no token\n",
	} {
		if got := (terminal.Screen{Width: 80}).Render(resultPage(json.RawMessage(result), nil, "")); got != want {
			t.Errorf("%s gives\n%swant\n%s", result, got, want)
		}
	}
}
