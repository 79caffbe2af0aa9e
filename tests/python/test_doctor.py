"""verla.doctor()"""

import dataclasses

import pytest
import verla


def test_the_doctor_passes_this_machine_and_would_name_a_fault():
    diagnosis = verla.doctor()
    assert diagnosis, diagnosis
    assert list(diagnosis.versions) == [device.name for backend in verla.backends() for device in backend.devices]
    assert ("cpu", "sparse sum", "complex32") in [each[:3] for each in diagnosis.examinations]
    assert "all right" in str(diagnosis)

    sick = dataclasses.replace(diagnosis, examinations=[verla.Examination("cpu", "rot", "float32", 1, "x[0] is 1")])
    assert not sick
    assert "rot in float32 on cpu: x[0] is 1" in str(sick)


def test_the_doctor_refuses_a_missing_device():
    with pytest.raises(verla.DeviceError, match="cuda:99"):
        verla.doctor("cuda:99")
