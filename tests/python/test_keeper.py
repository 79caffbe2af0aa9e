"""What keeps the arrays of unfinished GPU work alive, with events that stand in for a GPU's."""

from support import run_script

EVENT = """
        import os, time, types, weakref
        from verla._keeper import keeper
        class Event:
            ended = False
            def done(self):
                return self.ended
        event, array = Event(), np.ones(3)
        alive = weakref.ref(array)
"""


def test_an_array_is_kept_until_its_work_ends_and_the_thread_ends_before_python():
    source = """
        keeper.keep(event, array)
        del array
        time.sleep(0.02)
        assert alive() is not None
        event.ended = True
        while alive() is not None:
            time.sleep(0.01)
        keeper.keep(types.SimpleNamespace(done=bool), None)  # never done
        class Last:  # goes while Python is exiting
            def __del__(self, thread=keeper.thread, write=os.write):
                write(1, b"alive" if thread.is_alive() else b"ended")
        last = Last()
    """
    assert run_script(EVENT + source) == "ended"


def test_the_arrays_of_a_graph_go_at_the_first_capture_after_its_end():
    source = """
        keeper.keep_for_graph(event, array)
        del array
        for event.ended in (False, True):
            keeper.keep_for_graph(Event(), None)
            print(alive() is not None)
    """
    assert run_script(EVENT + source).split() == ["True", "False"]
