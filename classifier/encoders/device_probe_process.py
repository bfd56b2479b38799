"""A script that tests the devices, and writes the result to stdout as JSON for `device_probe`."""

import json

from classifier.encoders.devices import choose_device, find_device_error, list_cuda_devices

if __name__ == "__main__":
    _, report = choose_device()
    gpus = [str(device) for device in list_cuda_devices() if not find_device_error(device)]
    print(json.dumps({"report": report._asdict(), "gpus": gpus}))
