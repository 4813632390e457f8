"""`assert_faults_caught`: would the regression gate notice if the recommender broke?"""
