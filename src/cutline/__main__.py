from cutline.cli import start

start()
