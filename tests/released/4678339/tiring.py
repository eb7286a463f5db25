import os

batches = int(os.environ.get("BATCHES", 10**6))


class Tiring:
    encoding = "menu"

    def start(self, seeds):
        global batches
        batches -= 1
        if batches < 0:
            raise RuntimeError("tired")
        return lambda observations, masks: masks.argmax(axis=1)


policy = Tiring()
