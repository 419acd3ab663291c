# Needs componentize-py: pip install componentize-py
COMPONENTIZE ?= componentize-py

plugin.wasm: functions.py kernjob.py kernjob_guest.py plugin.wit
	$(COMPONENTIZE) --quiet --wit-path plugin.wit --world plugin componentize kernjob_guest --output $@
