from unittest.mock import Mock


def first_sample(loop, scenario):
    """The measurement and the command with which the loop resets a controller."""
    controller = Mock(spec=["reset", "step"])
    loop.prepare(controller, scenario)
    return controller.reset.call_args.args
