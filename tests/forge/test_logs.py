from rennet_tui.forge.logs import log_end


def test_the_end_is_kept_in_order_and_what_was_cut_is_named():
    end = log_end("".join(f"line {n}\n" for n in range(100_000)), limit=100)

    assert len(end) <= 100 and end.endswith("line 99998\nline 99999")
    assert "earlier lines left out" in end.partition("\n")[0]


def test_one_long_line_or_a_progress_bar_does_not_crowd_out_the_failure():
    end = log_end(f"FAILED test_a\n{'x' * 50_000}\n10%\r50%\r100%\nwait\nwait\n", limit=1000)

    assert end.startswith("FAILED test_a\nxxx") and end.endswith("left out]\n100%\nwait")


def test_a_key_is_masked_though_its_header_is_cut_off():
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    rows = ["-----BEGIN " + "PRIVATE KEY-----", *(f"{body[n:]}{body[:n]}" for n in range(20))]
    log = "".join(f"{row}\n" for row in [*rows, "-----END PRIVATE KEY-----"])

    assert body[20:40] in log and body[20:40] not in log_end(log, limit=300)
