print("starting")
print(1 / 0)
