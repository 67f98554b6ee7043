"""These are the words from which a method that reads text chooses the names of themes.

Each costs one run of the text model, so the list is short.
"""

_BY_SUBJECT = (
    "portraits, groups of people, children, babies, crowds, weddings, parties, concerts, dancers",
    "traditional costume, soldiers, people at work, sports, ball games, tennis, skiing, surfing",
    "swimming, cycling, dogs, cats, horses, cattle, sheep, elephants, giraffes, zebras, big cats",
    "bears, deer, monkeys, foxes and wolves, wildlife, birds, fish, insects, butterflies, reptiles",
    "dinosaurs, flowers, leaves, trees, forests, gardens, mushrooms, fields, mountains, rocks",
    "deserts, beaches, the sea, underwater, lakes, rivers, waterfalls, snow, sky, sunsets, night",
    "fireworks, cities, streets, villages, houses, churches, temples, castles, ruins, bridges",
    "statues, markets, doors and windows, kitchens, living rooms, bedrooms, bathrooms, offices",
    "furniture, cars, racing cars, buses, trucks, trains, motorcycles, aircraft, boats, harbours",
    "food, fruit, vegetables, cakes, drinks, toys, clothes, jewellery, pottery, tools, books",
    "computers, musical instruments, clocks, signs, paintings, drawings, cartoons, logos, patterns",
    "silhouettes, maps, charts, screenshots, documents, receipts, handwriting, old photographs",
)
WORDS = tuple(", ".join(_BY_SUBJECT).split(", "))
