"""verla doctor on this machine's devices. tests/api/doctor_test.cpp shows that it can fail."""

STORED = {"float16", "bfloat16", "complex32", "float32", "float64", "complex64", "complex128"}


def test_every_routine_and_type_is_right_on_every_device(verla):
    result = verla.succeeds("doctor")
    present = [device["name"] for backend in verla.succeeds("devices")["backends"] for device in backend["devices"]]
    assert [device["device"] for device in result["devices"]] == present
    for device in result["devices"]:
        assert "built with" in device["versions"]
        types = {}
        for each in device["results"]:
            assert each["status"] == "ok"
            assert each["calls"] >= 4
            types.setdefault(each["routine"], set()).add(each["dtype"])
        assert types["heevd"] == types["geqrf"] == types["gelsy"] == {"float32", "float64", "complex64", "complex128"}
        assert types["gesdd"] == types["gepolar"] == types["gepinv"] == types["gelsd"] == types["heevd"]
        for routine in ("getrf", "getrs", "gesv", "geinv", "gedet", "gelogdet", "hegvd", "hefun", "geexp"):
            assert types[routine] == types["heevd"]
        assert types["gehrd"] == types["gees"] == types["trsen"] == types["geev"] == types["heevd"]
        assert types["rot"] == STORED
        assert types["sparse sum"] == STORED | {"int32", "int64"}


def test_a_missing_device_is_refused(verla):
    verla.refuses("--device", "cuda:99", command="doctor", saying=["cuda:99", "not available"])
